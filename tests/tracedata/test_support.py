import errno
import fcntl
import sys

import pytest

from tracedata.support.errors import UserError
from tracedata.support.locks import locked
from tracedata.support.plugins import is_reference, load_object, source_digest


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_flock_is_refused_and_gets_no_lock_that_would_outlive_us(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(UserError, match="without locks"), locked(tmp_path / "lock"):
        pass


def test_the_digest_of_a_users_object_follows_the_modules_that_it_imports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own_losses.py").write_text("import json\nfrom own_constants import GAMMA\nfocal = 2 * GAMMA\n")
    digests, path = [], list(sys.path)
    for name, text in [("own_constants", "GAMMA = 1"), ("unrelated", ""), ("own_constants", "GAMMA = 3")]:
        (tmp_path / f"{name}.py").write_text(text)
        digests.append(source_digest("own_losses:focal"))
    assert digests[0] == digests[1] != digests[2]
    assert "own_losses" not in sys.modules
    assert load_object("own_losses:focal") == 6
    assert sys.path == path


@pytest.mark.parametrize("use", [load_object, source_digest])
def test_a_missing_module_gets_a_message(use):
    with pytest.raises(UserError, match="working folder"):
        use("no_such.module:thing")


def test_a_path_is_no_reference():
    assert [*map(is_reference, ["my.losses:Focal", r"C:\recipe.toml", "two-stage"])] == [True, False, False]
