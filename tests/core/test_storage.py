import pytest

from seamlight.core.storage import saved_work, scratch_in
from seamlight.errors import Cancelled


def test_what_a_killed_process_left_is_removed_and_what_is_in_use_is_not(tmp_path):
    with scratch_in(tmp_path) as busy:
        (busy / "face.png").touch()
        (tmp_path / ".seamlight-partial-a").mkdir()
        (tmp_path / ".seamlight-partial-a" / "face.png").touch()
        (tmp_path / ".seamlight-partial-b.lock").touch()
        with scratch_in(tmp_path) as other:
            assert other.stat().st_mode & 0o077 == 0
        assert set(tmp_path.rglob("*")) == {busy, busy / "face.png", busy.with_suffix(".lock")}
    assert not list(tmp_path.iterdir())


def test_saved_work_outlasts_a_failure_is_kept_to_one_run_and_goes_with_success(tmp_path):
    def give_up(progress):
        raise Cancelled(progress.stage)

    folder = tmp_path / "job"
    with pytest.raises(Cancelled, match="another run"), saved_work(folder):
        (folder / "step").touch()
        with saved_work(folder, give_up):
            pass
    with saved_work(folder, give_up):
        assert (folder / "step").exists()
    assert not folder.exists()
