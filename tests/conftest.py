import pytest

from paleale.cli.main import run


@pytest.fixture
def cli(capsys):
    """Run a command line in this process, and give its exit code, output and error output."""

    def call(*arguments):
        capsys.readouterr()
        return run([str(argument) for argument in arguments]), *capsys.readouterr()

    return call


@pytest.fixture
def refused(cli):
    """Run a command line that is a user's mistake, and give its one message."""

    def call(*arguments):
        code, out, err = cli(*arguments)
        assert (code, out) == (2, "")
        assert err.count("paleale: ") == 1 and "Traceback" not in err
        return err

    return call
