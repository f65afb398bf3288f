probes = build.tools["casts"]


rule casts_merge:
    input:
        settings=lambda w: probes.settings("merge"),
    output:
        directory(f"{probes.folder}/merged"),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage tool {input.settings:q} -o {output:q} --threads {threads}"


use rule casts_merge as casts_score with:
    input:
        settings=lambda w: probes.settings("score"),
    output:
        directory(f"{probes.folder}/evaluation"),
