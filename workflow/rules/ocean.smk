sea = build.parts["ocean"]


def tuning_of(wildcards):
    tuned = ("tune", wildcards.model) in sea.stages
    return [f"{sea.folder}/models/{wildcards.model}/tuning.json"] if tuned else []


rule ocean_cases:
    input:
        settings=lambda w: sea.settings("cases", w.dataset),
    output:
        f"{sea.folder}/datasets/{{dataset}}/cases.json",
    shell:
        "{FARFIELD} stage cases {input.settings:q} -o {output:q}"


rule ocean_simulate:
    input:
        settings=lambda w: sea.settings("simulate", w.dataset),
        cases=rules.ocean_cases.output,
    output:
        f"{sea.folder}/datasets/{{dataset}}/shards/{{shard}}.nc",
    threads: build.config.threads
    shell:
        "{FARFIELD} stage simulate {input.settings:q} --cases {input.cases:q} -o {output:q} --threads {threads}"


rule ocean_examples:
    input:
        settings=lambda w: sea.settings("assemble", w.dataset),
        simulation=lambda w: sea.settings("simulate", w.dataset),
        cases=rules.ocean_cases.output,
        shards=lambda w: sea.shards(w.dataset),
    output:
        f"{sea.folder}/datasets/{{dataset}}/dataset.nc",
    threads: build.config.threads
    shell:
        "{FARFIELD} stage examples {input.settings:q} {input.shards:q} --simulation {input.simulation:q}"
        " --cases {input.cases:q} -o {output:q} --threads {threads}"


rule ocean_tune:
    input:
        settings=lambda w: sea.settings("tune", w.model),
        dataset=lambda w: sea.dataset_of(w.model),
    output:
        f"{sea.folder}/models/{{model}}/tuning.json",
    threads: build.config.threads
    shell:
        "{FARFIELD} stage tune {input.settings:q} {input.dataset:q} -o {output:q} --threads {threads}"


# The networks are small, so folds side by side use the cores better than threads within one.
rule ocean_train:
    input:
        settings=lambda w: sea.settings("train", w.model),
        dataset=lambda w: sea.dataset_of(w.model),
        tuning=tuning_of,
    output:
        f"{sea.folder}/models/{{model}}/runs/{{run}}.safetensors",
    params:
        tuned=lambda w, input: [word for path in input.tuning for word in ("--tuned", path)],
    shell:
        "{FARFIELD} stage train {input.settings:q} {input.dataset:q} --run {wildcards.run} {params.tuned:q}"
        " -o {output:q} --threads {threads}"


rule ocean_evaluate:
    input:
        settings=lambda w: sea.settings("evaluate", w.model),
        dataset=lambda w: sea.dataset_of(w.model),
        runs=lambda w: sea.runs(w.model),
    output:
        model=f"{sea.folder}/models/{{model}}/model.safetensors",
        folder=directory(f"{sea.folder}/models/{{model}}/evaluation"),
    shell:
        "{FARFIELD} stage evaluate {input.settings:q} {input.dataset:q} {input.runs:q} --model {output.model:q}"
        " -o {output.folder:q} --threads {threads}"


rule ocean_uncertainty:
    input:
        settings=lambda w: sea.settings("uncertainty", w.model),
        dataset=lambda w: sea.dataset_of(w.model),
        model=rules.ocean_evaluate.output.model,
    output:
        directory(f"{sea.folder}/models/{{model}}/uncertainty"),
    shell:
        "{FARFIELD} stage uncertainty {input.settings:q} {input.model:q} {input.dataset:q} -o {output:q}"
        " --threads {threads}"
