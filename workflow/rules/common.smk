import os
import shlex
import sys

from farfield import InputError
from farfield.app import recovery
from farfield.app.build import Build
from farfield.app.conda import pinned_environment
from farfield.app.needs import RESOURCES, Site
from farfield.factory.config import NAME_PATTERN

# A job on Slurm reads this file again, perhaps hours later. It takes the build as it was planned.
planned = None if workflow.is_main_process else recovery.planned_by_owner()
try:
    build = Build(**planned["build"]) if planned else Build(config)
    # In a dry run only the profile's resources show where the build would run.
    defaults = workflow.resource_settings.default_resources
    on_slurm = planned["on_slurm"] if planned else defaults is not None and "slurm_partition" in defaults
    site = Site(build, on_slurm, None if on_slurm else workflow.resource_settings.cores)
    with_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    ENVIRONMENT = pinned_environment() if with_conda else None
except InputError as error:
    sys.exit(f"error: {error}")

# Without conda, the interpreter that runs Snakemake, since another may come first on the PATH.
FARFIELD = f"{'python' if with_conda else shlex.quote(sys.executable)} -m farfield"
SCHEDULER = f"--scheduler {shlex.quote(build.config.scheduler)}" if build.config.scheduler else ""


def threads(wildcards, rulename):
    return site.needs(rulename, dict(wildcards.items())).threads


def resource(name):
    return lambda wildcards, rulename, attempt: site.resources(rulename, dict(wildcards.items()), attempt)[name]


NEEDS = {name: resource(name) for name in RESOURCES}


def simulation(part):
    """The parameters of a dataset's jobs. Its simulation's settings are not an input: see `onstart`."""
    return {
        "simulation": lambda w: part.settings("simulate", w.dataset),
        "allowed": lambda w: part.allowed_failures(w.dataset),
        "shards": f"{part.folder}/datasets/{{dataset}}/shards",
    }


def gpus(wildcards, resources):
    """With no GPU, two or more are processes on the CPU."""
    return resources.get("gpu") or (0 if site.gpus else build.config.gpus)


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
        build.stages[output[0]].freeze()


rule report:
    localrule: True
    input:
        settings=build.report.settings,
        results=build.report.results,
    output:
        build.report.page,
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage report {input.settings:q} -o {output:q}"


use rule report as part_report with:
    input:
        settings=lambda w: build.part_reports[w.part].settings,
        results=lambda w: build.part_reports[w.part].results,
    output:
        f"{build.folder}/{{part,{'|'.join(build.part_reports)}}}/report.html",
