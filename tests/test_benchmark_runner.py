"""The command that runs the benchmarks, on small suites of the test's own."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need a POSIX system")


@pytest.fixture
def runner(tmp_path, monkeypatch):
    from benchmarks import __main__ as runner

    (tmp_path / "broken.py").write_text("print('first: 1'); raise SystemExit(3)")
    (tmp_path / "short.py").write_text("print('ratio: 3  (target <= 2: SHORT)')")
    (tmp_path / "sound.py").write_text(f"open({str(tmp_path / 'runs')!r}, 'a').write('x'); print('share: 99')")
    monkeypatch.setattr(runner, "SUITES", tmp_path)
    monkeypatch.setattr(runner, "KEPT", tmp_path / "kept")
    monkeypatch.setattr(runner, "SUITE", f"import sys; exec(open(rf'{tmp_path}/{{sys.argv[1]}}.py').read())")
    return runner


def test_a_failure_stops_no_other_suite_and_the_summary_names_it(runner, capsys):
    assert runner.main([]) == 1
    figures, summary = capsys.readouterr().out.split("## Summary")
    assert "first: 1" in figures and "share: 99" in figures
    assert "FAILED: exit status 3" in summary and "ratio: 3" in summary and "share: 99" not in summary


def test_a_suite_runs_again_only_if_it_failed_or_its_source_changed(runner, tmp_path, capsys):
    runner.main([])
    (tmp_path / "broken.py").write_text("print('mended: 1')")
    assert runner.main(["broken", "sound"]) == 0
    assert (tmp_path / "runs").read_text() == "x"
    assert capsys.readouterr().out.count("share: 99") == 2
    (tmp_path / "sound.py").write_text((tmp_path / "sound.py").read_text() + "  # changed")
    runner.main(["sound"])
    assert (tmp_path / "runs").read_text() == "xx"


def test_a_suite_that_hangs_is_stopped(runner, tmp_path, monkeypatch, capsys):
    (tmp_path / "sound.py").write_text("import time; time.sleep(600)")
    monkeypatch.setattr(runner, "LONGEST_SECONDS", 0.2)
    assert runner.main(["sound"]) == 1
    assert "FAILED: stopped" in capsys.readouterr().out
