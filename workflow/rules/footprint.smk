feet = build.parts["footprint"]
footnets = build.config.footprint.models


use rule infrasound_simulate as footprint_simulate with:
    input:
        settings=lambda w: feet.settings("simulate", w.dataset),
    output:
        f"{feet.folder}/datasets/{{dataset}}/shards/{{shard}}.nc",


use rule infrasound_assemble as footprint_assemble with:
    input:
        settings=lambda w: feet.settings("assemble", w.dataset),
        shards=lambda w: feet.shards(w.dataset),
    output:
        f"{feet.folder}/datasets/{{dataset}}/dataset.nc",


use rule infrasound_train as footprint_train with:
    input:
        settings=lambda w: feet.settings("train", w.model),
        dataset=lambda w: feet.dataset_of(w.model),
    output:
        f"{feet.folder}/models/{{model}}/runs/{{run}}.safetensors",
    threads: lambda w: footnets[w.model].network.useful_threads(build.config.threads)


rule footprint_history:
    input:
        settings=lambda w: feet.settings("train", w.model),
        dataset=lambda w: feet.dataset_of(w.model),
    output:
        f"{feet.folder}/models/{{model}}/history/{{hours,[0-9]+}}.safetensors",
    threads: lambda w: footnets[w.model].network.useful_threads(build.config.threads)
    shell:
        "{FARFIELD} stage train {input.settings:q} {input.dataset:q} --history {wildcards.hours} -o {output:q}"
        " --threads {threads}"


use rule infrasound_evaluate as footprint_evaluate with:
    input:
        settings=lambda w: feet.settings("evaluate", w.model),
        dataset=lambda w: feet.dataset_of(w.model),
        runs=lambda w: feet.runs(w.model)
        + expand(rules.footprint_history.output, model=w.model, hours=footnets[w.model].compared_history_hours),
    output:
        model=f"{feet.folder}/models/{{model}}/model.safetensors",
        folder=directory(f"{feet.folder}/models/{{model}}/evaluation"),


use rule infrasound_uncertainty as footprint_uncertainty with:
    input:
        settings=lambda w: feet.settings("uncertainty", w.model),
        dataset=lambda w: feet.dataset_of(w.model),
        model=rules.footprint_evaluate.output.model,
    output:
        directory(f"{feet.folder}/models/{{model}}/uncertainty"),
