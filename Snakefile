from snakemake.utils import min_version

min_version("9.27")


configfile: f"{workflow.basedir}/config/config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/lifecycle.smk"
include: "workflow/rules/infrasound.smk"
include: "workflow/rules/ocean.smk"
include: "workflow/rules/footprint.smk"
include: "workflow/rules/tools.smk"


rule all:
    default_target: True
    input:
        build.report.target(),


rule infrasound:
    input:
        build.part_reports["infrasound"].target(),


rule ocean:
    input:
        build.part_reports["ocean"].target(),


rule footprint:
    input:
        build.part_reports["footprint"].target(),


rule casts:
    input:
        build.part_reports["casts"].target(),


rule locate:
    input:
        build.part_reports["locate"].target(),
