"""The demo's infrasound build, at its full size, on real atmospheres."""

import json

from workflow_runs import infrasound, snakemake

CRNN = "results/demo/infrasound/models/crnn"


def test_one_change_runs_the_whole_workflow_on_real_g2s_files(reference_data, tmp_path):
    snakemake(
        tmp_path, infrasound({"sites": {"files": f"{reference_data}/infrasound/atmospheres/**/*.met"}}), "-c", "all"
    )
    scores = json.loads((tmp_path / CRNN / "evaluation/scores.json").read_text())
    assert scores["model"]["data"]["sites"] == 19
    assert scores["sets"]["random_test"]["all"]["rmse_db"] < scores["sets"]["random_test"]["all"]["baseline_rmse_db"]
    assert str(reference_data) not in json.dumps(scores)
    assert "own files" in (tmp_path / "results/report.html").read_text()
