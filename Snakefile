from snakemake.utils import min_version

min_version("9.0")


configfile: f"{workflow.basedir}/config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/infrasound.smk"


rule all:
    default_target: True
    input:
        build.report,
        build.report_settings,
        [part.results() for part in build.parts.values()],


rule infrasound:
    input:
        build.report,
        build.report_settings,
        build.parts["infrasound"].results(),
