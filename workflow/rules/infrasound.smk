air = build.parts["infrasound"]


rule infrasound_simulate:
    output:
        f"{air.folder}/datasets/{{dataset}}/shards/{{shard}}.nc",
    params:
        **simulation(air),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage simulate {params.simulation:q} -o {output:q} --threads {threads}"
        " --allowed-failures {params.allowed} {SCHEDULER}"


rule infrasound_assemble:
    input:
        settings=lambda w: air.settings("assemble", w.dataset),
        shards=lambda w: air.shards(w.dataset),
    output:
        f"{air.folder}/datasets/{{dataset}}/dataset.nc",
    params:
        **simulation(air),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage assemble {input.settings:q} {params.simulation:q} {params.shards:q} -o {output:q}"
        " --allowed-failures {params.allowed}"


rule infrasound_train:
    input:
        settings=lambda w: air.settings("train", w.model),
        dataset=lambda w: air.dataset_of(w.model),
    output:
        f"{air.folder}/models/{{model}}/runs/{{run}}.safetensors",
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage train {input.settings:q} {input.dataset:q} --run {wildcards.run} -o {output:q}"
        " --threads {threads} --gpus {params.gpus}"


rule infrasound_evaluate:
    input:
        settings=lambda w: air.settings("evaluate", w.model),
        dataset=lambda w: air.dataset_of(w.model),
        runs=lambda w: air.runs(w.model),
    output:
        model=f"{air.folder}/models/{{model}}/model.safetensors",
        folder=directory(f"{air.folder}/models/{{model}}/evaluation"),
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage evaluate {input.settings:q} {input.dataset:q} {input.runs:q} --model {output.model:q}"
        " -o {output.folder:q} --threads {threads} --gpus {params.gpus}"


rule infrasound_uncertainty:
    input:
        settings=lambda w: air.settings("uncertainty", w.model),
        dataset=lambda w: air.dataset_of(w.model),
        model=rules.infrasound_evaluate.output.model,
    output:
        directory(f"{air.folder}/models/{{model}}/uncertainty"),
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage uncertainty {input.settings:q} {input.model:q} {input.dataset:q} -o {output:q}"
        " --threads {threads} --gpus {params.gpus}"
