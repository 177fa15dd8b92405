from seamlight.core.storage import scratch_in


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
