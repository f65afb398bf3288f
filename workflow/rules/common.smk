import shlex
import sys

from farfield import InputError
from farfield.app.build import Build
from farfield.factory.config import NAME_PATTERN

try:
    build = Build(config)
except InputError as error:
    sys.exit(f"error: {error}")

# The interpreter that runs Snakemake, since another may come first on the PATH.
FARFIELD = f"{shlex.quote(sys.executable)} -m farfield"


wildcard_constraints:
    dataset=NAME_PATTERN,
    model=NAME_PATTERN,
    run=r"\d+",
    shard=r"[^/]+",


rule freeze_settings:
    localrule: True
    output:
        f"{build.folder}/{{folder,(\\w+/)?settings/[^.]+}}/{{digest,[0-9a-f]+}}.json",
    run:
        build.freeze(output[0])


rule report:
    localrule: True
    input:
        settings=build.report.settings,
        results=build.report.results,
    output:
        build.report.page,
    shell:
        "{FARFIELD} stage report {input.settings:q} -o {output:q}"


use rule report as part_report with:
    input:
        settings=lambda w: build.part_reports[w.part].settings,
        results=lambda w: build.part_reports[w.part].results,
    output:
        f"{build.folder}/{{part,{'|'.join(build.parts)}}}/report.html",
