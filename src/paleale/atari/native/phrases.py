"""Runs of instructions that the CPU executes with one dispatch. They change only its speed.

These saved the most dispatches in random play of all games. A TIA register stands for a zero-page
store to it. A branch or jump can only come last.
"""

_PHRASES = """
ADC:z STA:z, AND:# BEQ:#, AND:# BNE:#, AND:# PHP, AND:# STA:z, ASL ASL, ASL ASL ASL ASL, BIT:z BPL:#,
CLC ADC:#, CLC ADC:z, CMP:# BCC:#, CMP:# BCS:#, CMP:# BEQ:#, CMP:# BNE:#, CMP:z BCS:#, CMP:zx BNE:#,
COLUP0 COLUP1, CPX:# BCC:#, CPX:# BCS:#, CPX:# BNE:#, CPX:z BCC:#, CPX:z BCS:#, CPX:z BNE:#, CPX:z PHP,
CPY:# BCC:#, CPY:# BCS:#, CPY:# BEQ:#, CPY:# BNE:#, CPY:z BCC:#, CPY:z BCS:#, CPY:z BEQ:#, CPY:z BNE:#,
DEC:z BEQ:#, DEC:z BMI:#, DEC:z BNE:#, DEC:z BPL:#, DEC:z LDA:z, DEX BMI:#, DEX BNE:#, DEX BPL:#,
DEY BEQ:#, DEY BMI:#, DEY BNE:#, DEY BPL:#, DEY STY:z, EOR:z AND:z, GRP0 GRP1, GRP0 LDA:z, GRP0 WSYNC,
GRP1 GRP0, GRP1 GRP0 GRP1 GRP0, GRP1 INY, INC:z INC:z, LDA:# BCS:#, LDA:# BEQ:#, LDA:# COLUPF,
LDA:# GRP0, LDA:# GRP1, LDA:# LDY:z INY BMI:#, LDA:# PF0, LDA:# PF2, LDA:# STA:z, LDA:# STA:zx,
LDA:a AUDV0, LDA:a BNE:#, LDA:a COLUP0 LDA:a COLUP1, LDA:ax GRP1, LDA:ax PF1, LDA:ax PF2, LDA:ax STA:z,
LDA:ay COLUP0, LDA:ay PF1, LDA:ay PF1 LDA:ay PF2, LDA:ay PF2, LDA:ay STA:z, LDA:iy AND:iy, LDA:iy BPL:#,
LDA:iy COLUP0, LDA:iy COLUP1, LDA:iy ENABL, LDA:iy ENAM0, LDA:iy ENAM1, LDA:iy GRP0,
LDA:iy GRP0 LDA:iy GRP1, LDA:iy GRP1, LDA:iy GRP1 LDA:iy, LDA:iy GRP1 LDA:iy GRP0, LDA:iy LDY:z,
LDA:iy PF0, LDA:iy PF1 LDA:iy PF2, LDA:iy PF2, LDA:iy STA:z, LDA:iy TAX, LDA:iy TAX LDA:iy, LDA:z AND:#,
LDA:z AND:# BNE:#, LDA:z BEQ:#, LDA:z BMI:#, LDA:z BNE:#, LDA:z CMP:z, LDA:z COLUP0, LDA:z COLUP1,
LDA:z COLUPF, LDA:z EOR:#, LDA:z PF0, LDA:z PF1, LDA:z PF2, LDA:z SEC SBC:z, LDA:zx AND:#, LDA:zx COLUPF,
LDA:zx PF0 LDA:zx PF1, LDA:zx PF1 LDA:zx PF2, LDA:zx PF2, LDA:zx STA:z, LDX:# LDA:ix, LDX:# TXS,
LDX:z LDA:ax, LDX:z LDA:zx, LDX:z STA:zx, LDX:z TYA, LDY:z LDA:ay, LDY:z LDA:iy, LSR BCC:#, LSR LSR,
NOP JMP:a, NOP LDA:z, NOP NOP, NOP NOP NOP, ORA:z STA:z, PF1 PF2, PHA PLA, PHP PLA, SBC:# BCS:#,
SEC LDA:z SBC:z, SEC SBC:#, SEC SBC:z, STY:z LDY:z, TAY LDA:ay, TAY LDA:z, TXA SBC:z, TXA SEC SBC:z,
TXA TAY, WSYNC BPL:#, WSYNC COLUP0, WSYNC ENABL, WSYNC GRP0, WSYNC GRP1, WSYNC HMOVE, WSYNC HMOVE GRP1,
WSYNC LDA:zx, WSYNC PF0
"""

PHRASES = sorted((phrase.split() for phrase in _PHRASES.split(",")), key=len)
