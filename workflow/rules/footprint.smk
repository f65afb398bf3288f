feet = build.parts["footprint"]


rule footprint_simulate:
    output:
        f"{feet.folder}/datasets/{{dataset}}/shards/{{shard}}.nc",
    params:
        **simulation(feet),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage simulate {params.simulation:q} -o {output:q} --threads {threads}"
        " --allowed-failures {params.allowed} {SCHEDULER}"


rule footprint_assemble:
    input:
        settings=lambda w: feet.settings("assemble", w.dataset),
        shards=lambda w: feet.shards(w.dataset),
    output:
        f"{feet.folder}/datasets/{{dataset}}/dataset.nc",
    params:
        **simulation(feet),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage assemble {input.settings:q} {params.simulation:q} {params.shards:q} -o {output:q}"
        " --allowed-failures {params.allowed}"


rule footprint_train:
    input:
        settings=lambda w: feet.settings("train", w.model),
        dataset=lambda w: feet.dataset_of(w.model),
    output:
        f"{feet.folder}/models/{{model}}/runs/{{run}}.safetensors",
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage train {input.settings:q} {input.dataset:q} --run {wildcards.run} -o {output:q}"
        " --threads {threads} --gpus {params.gpus}"


rule footprint_history:
    input:
        settings=lambda w: feet.settings("train", w.model),
        dataset=lambda w: feet.dataset_of(w.model),
    output:
        f"{feet.folder}/models/{{model}}/history/{{hours,[0-9]+}}.safetensors",
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage train {input.settings:q} {input.dataset:q} --history {wildcards.hours} -o {output:q}"
        " --threads {threads} --gpus {params.gpus}"


rule footprint_evaluate:
    input:
        settings=lambda w: feet.settings("evaluate", w.model),
        dataset=lambda w: feet.test_dataset_of(w.model),
        runs=lambda w: feet.runs(w.model),
        compared=lambda w: expand(
            rules.footprint_history.output, model=w.model, hours=feet.section.models[w.model].compared_history_hours
        ),
    output:
        model=f"{feet.folder}/models/{{model}}/model.safetensors",
        folder=directory(f"{feet.folder}/models/{{model}}/evaluation"),
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage evaluate {input.settings:q} {input.dataset:q} {input.runs:q} {input.compared:q}"
        " --model {output.model:q} -o {output.folder:q} --threads {threads} --gpus {params.gpus}"


rule footprint_uncertainty:
    input:
        settings=lambda w: feet.settings("uncertainty", w.model),
        dataset=lambda w: feet.test_dataset_of(w.model),
        model=rules.footprint_evaluate.output.model,
    output:
        directory(f"{feet.folder}/models/{{model}}/uncertainty"),
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage uncertainty {input.settings:q} {input.model:q} {input.dataset:q} -o {output:q}"
        " --threads {threads} --gpus {params.gpus}"
