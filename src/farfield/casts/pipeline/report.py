"""The report's section on casts."""

from pathlib import Path

from farfield.files.atomic import read_json
from farfield.learning.report_blocks import Block, Heading, Paragraph, Picture, Table

_MOST_LISTED = 50
_SCORES = {
    "rms_below_m_s": "RMS below (m/s)",
    "group_rms_below_m_s": "By group (m/s)",
    "rms_above_m_s": "RMS above (m/s)",
    "median_step_m_s": "Median step (m/s)",
    "coverage_below_percent": "In the 90 % band, below (%)",
}
_SYNTHETIC = "These casts are synthetic, so their scores only show that the workflow runs. Set casts.files to your own."


def report_blocks(folder: Path) -> list[Block]:
    summary, cuts = read_json(folder / "merged/summary.json"), read_json(folder / "evaluation/scores.json")["cuts"]
    merged, failed = summary["merged"], summary["failed"]
    blocks: list[Block] = [Paragraph(_SYNTHETIC, warning=True)] * summary["synthetic"]
    blocks += [
        Paragraph(f"{len(merged)} casts are merged by the {summary['method']} method. Water: {summary['water']}."),
        Picture(folder / "merged/profiles.png", "The first merged profiles, as departures from the climatology."),
    ]
    cleaned = [each for each in merged if each["cleaning"]]
    for title, listed, key in (("Could not be merged", failed, "cause"), ("What cleaning did", cleaned, "cleaning")):
        if listed:
            rows = [[each["name"], each[key]] for each in listed[:_MOST_LISTED]]
            caption = f"{len(listed)} in all. merged/summary.json lists every one."
            blocks += [Heading(title), Table(caption, ["Cast", key.title()], rows)]
    blocks.append(Heading("Hold-out scores"))
    if not cuts:
        return [*blocks, Paragraph("No cast reaches 100 m below a cut, so none is scored. Lower casts.cuts_m.", True)]
    blocks.append(
        Paragraph(
            "Each method gets a cast's temperature down to the cut, and is compared with the whole cast. "
            "The climatology alone is the baseline. The floor is the true temperature with the climatology's salinity."
        )
    )
    for cut in cuts:
        rows = [[method, *map(scores.get, _SCORES)] for method, scores in cut["methods"].items()]
        caption = f"Cut at {cut['cut_m']} m: means over {cut['casts']} casts, in {cut['groups']} groups such as floats."
        blocks.append(Table(caption, ["Method", *_SCORES.values()], rows, decimals=2))
    return [*blocks, Picture(folder / "evaluation/errors.png", "The error at each depth, over all scored casts.")]
