# What happens around the jobs. Snakemake has no hook before its DAG or its lock, or after a dry run, so three of its
# methods are wrapped. This is the one file that knows its insides, and the workflow's tests cover each use.
import warnings
from pathlib import Path

from snakemake.settings.enums import RerunTrigger

from farfield.app.needs import local_gpus
from farfield.app.plan import Job, resumes, summary, totals_line
from farfield.app.plan_command import PLAN_VARIABLE
from farfield.files.atomic import checkpoint_beside, remove_partials, write_json

snakemakes = {name: getattr(workflow, name) for name in ("_build_dag", "execute", "unlock")}
owners = []
warnings.filterwarnings("ignore", "coroutine .InputFiles.* was never awaited")  # from within Snakemake


def jobs_to_run():
    dag, order = workflow.dag, [rule.name for rule in workflow.rules]
    jobs = (job for job in dag.needrun_jobs(exclude_finished=False) if job.is_shell)
    return [
        Job(
            job.rule.name,
            dict(job.wildcards.items()),
            str(job.input.get("settings") or job.params.simulation),
            dag.reason(job).forced,
            frozenset(other.rule.name for other in dag.job_dependencies(job) if other in dag._needrun),
            sorted(dag.reason(job).updated_input),
        )
        for job in sorted(jobs, key=lambda job: (job.rule.name.endswith("report"), order.index(job.rule.name)))
    ]


def build_dag():
    # Files' names and times already say what is current, the same with or without Snakemake's records. Its other
    # triggers could only add needless work, such as every shard again when --sdm conda is forgotten.
    workflow.dag_settings.rerun_triggers = {RerunTrigger.MTIME}
    workflow.dag.ignore_incomplete = True  # an output appears only when it is whole
    # Or a change would go unnoticed while the target itself exists.
    workflow.dag.forcefiles.update(path for path in build.stages if not os.path.exists(path))
    snakemakes["_build_dag"]()
    if PLAN_VARIABLE in os.environ:
        jobs = jobs_to_run()
        slurm = {"on_slurm": on_slurm, "slurm_total": summary(Site(build, True), jobs)["total"]}
        write_json(Path(os.environ[PLAN_VARIABLE]), summary(site, jobs) | slurm)
        os._exit(0)


def execute(executor_plugin, **options):
    if executor_plugin.common_settings.dryrun_exec:
        snakemakes["execute"](executor_plugin=executor_plugin, **options)
        if jobs := jobs_to_run():
            print(f"Farfield would run {totals_line(summary(site, jobs)['total'])}. `farfield plan` says why.")
        return
    workflow.execution_settings.use_threads = True  # or each freeze would start a Snakemake of its own
    if site.gpus and not on_slurm and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", local_gpus())
    recovery.clear_up()
    owners.append(recovery.Owner({"build": build.snapshot(), "on_slurm": on_slurm}))
    try:
        snakemakes["execute"](executor_plugin=executor_plugin, **options)
    finally:
        owners.pop().leave()


def unlock():
    recovery.clear_up(other_hosts_are_dead=True)
    snakemakes["unlock"]()


if workflow.is_main_process:
    workflow._build_dag, workflow.execute, workflow.unlock = build_dag, execute, unlock


onstart:
    if slurm_name := getattr(workflow.scheduler._executor, "run_uuid", None):
        owners[-1].submits_as(slurm_name)
        site.check_gpu_request((job.rule, job.wildcards) for job in jobs_to_run())
    for folder in {Path(path).parent for job in workflow.dag.needrun_jobs() for path in job.output}:
        remove_partials(folder)
    # These hold the list of sites and the folders of files, whose changes must not rerun finished shards.
    for path in {job.params.get("simulation") for job in workflow.dag.needrun_jobs()} - {None}:
        if not os.path.exists(path):
            build.stages[path].freeze()


onsuccess:
    # Not left to the jobs: one that ends just as its time runs out is run again, and would start from nothing.
    for job in workflow.dag.jobs:
        if resumes(job.rule.name):
            checkpoint_beside(Path(job.output[0])).unlink(missing_ok=True)
