sea = build.parts["ocean"]


def cases_if_unfinished(wildcards):
    """A finished shard has no inputs, so that drawing more cases does not rerun it."""
    folder, options = f"{sea.folder}/datasets/{wildcards.dataset}", workflow.dag_settings
    finished = os.path.exists(f"{folder}/shards/{wildcards.shard}.nc")
    forced = options.forceall or {"ocean_cases", "ocean_simulate"} & {*options.forcerun}
    return [] if finished and not forced else [f"{folder}/cases.json"]


def tuning_of(wildcards):
    tuned = ("tune", wildcards.model) in sea.stages
    return [f"{sea.folder}/models/{wildcards.model}/tuning.json"] if tuned else []


rule ocean_cases:
    input:
        settings=lambda w: sea.settings("cases", w.dataset),
    output:
        f"{sea.folder}/datasets/{{dataset}}/cases.json",
    params:
        **simulation(sea),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage cases {input.settings:q} {params.simulation:q} -o {output:q}"


rule ocean_simulate:
    input:
        cases_if_unfinished,
    output:
        f"{sea.folder}/datasets/{{dataset}}/shards/{{shard}}.nc",
    params:
        **simulation(sea),
        cases=rules.ocean_cases.output[0],
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage simulate {params.simulation:q} --cases {params.cases:q} -o {output:q} --threads {threads}"
        " --allowed-failures {params.allowed} {SCHEDULER}"


rule ocean_examples:
    input:
        settings=lambda w: sea.settings("assemble", w.dataset),
        cases=rules.ocean_cases.output,
        shards=lambda w: sea.shards(w.dataset),
    output:
        f"{sea.folder}/datasets/{{dataset}}/dataset.nc",
    params:
        **simulation(sea),
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage assemble {input.settings:q} {params.simulation:q} {params.shards:q} -o {output:q}"
        " --cases {input.cases:q} --threads {threads} --allowed-failures {params.allowed}"


rule ocean_tune:
    input:
        settings=lambda w: sea.settings("tune", w.model),
        dataset=lambda w: sea.dataset_of(w.model),
    output:
        f"{sea.folder}/models/{{model}}/tuning.json",
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage tune {input.settings:q} {input.dataset:q} -o {output:q} --threads {threads} --gpus {params.gpus}"


rule ocean_train:
    input:
        settings=lambda w: sea.settings("train", w.model),
        dataset=lambda w: sea.dataset_of(w.model),
        tuning=tuning_of,
    output:
        f"{sea.folder}/models/{{model}}/runs/{{run}}.safetensors",
    params:
        gpus=gpus,
        tuned=lambda w, input: [word for path in input.tuning for word in ("--tuned", path)],
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage train {input.settings:q} {input.dataset:q} --run {wildcards.run} {params.tuned:q}"
        " -o {output:q} --threads {threads} --gpus {params.gpus}"


rule ocean_evaluate:
    input:
        settings=lambda w: sea.settings("evaluate", w.model),
        dataset=lambda w: sea.test_dataset_of(w.model),
        runs=lambda w: sea.runs(w.model),
    output:
        model=f"{sea.folder}/models/{{model}}/model.safetensors",
        folder=directory(f"{sea.folder}/models/{{model}}/evaluation"),
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage evaluate {input.settings:q} {input.dataset:q} {input.runs:q} --model {output.model:q}"
        " -o {output.folder:q} --threads {threads} --gpus {params.gpus}"


rule ocean_uncertainty:
    input:
        settings=lambda w: sea.settings("uncertainty", w.model),
        dataset=lambda w: sea.test_dataset_of(w.model),
        model=rules.ocean_evaluate.output.model,
    output:
        directory(f"{sea.folder}/models/{{model}}/uncertainty"),
    params:
        gpus=gpus,
    threads: threads
    resources: **NEEDS
    conda: ENVIRONMENT
    shell:
        "{FARFIELD} stage uncertainty {input.settings:q} {input.model:q} {input.dataset:q} -o {output:q}"
        " --threads {threads} --gpus {params.gpus}"
