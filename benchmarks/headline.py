"""The README's figures, in about ten minutes of one core."""

import console
import counting
import environments
import training

AUTHORS_TRAINING_RATIO = 0.145  # Liang et al.'s C++ on ALE 0.12.1, over bare, on the same nine games.


def main() -> None:
    trained = training.speed()[-1]
    counted = counting.speed()[-1]
    _, undrawn, two_in_five, drawn = console.main(frames=5000)
    stepped = environments.main()[-1]
    print(f"Training: {trained:.2f} × bare ale-py, {trained / AUTHORS_TRAINING_RATIO:.1f} × the authors' C++")
    print(f"Counting: {counted:.1f} × the author's C++")
    print(f"Console: {undrawn:.2f}, {two_in_five:.2f} and {drawn:.2f} × ale-py, drawing none, 2 in 5 and all")
    print(f"Gymnasium: {stepped:.2f} × ALE/…-v5")


if __name__ == "__main__":
    main()
