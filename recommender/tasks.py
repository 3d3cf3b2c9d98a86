from celery import shared_task

from .services import erasure, jobs, outside, training, uploads


@shared_task(name="recommender.train_if_due")
def train_if_due() -> None:
    jobs.train_if_asked()
    training.catch_up()


@shared_task(name="recommender.train_step")
def train_step() -> None:
    training.take_step()


@shared_task(name="recommender.run_imports")
def run_imports() -> None:
    uploads.run_waiting()


@shared_task(name="recommender.run_jobs")
def run_jobs() -> None:
    jobs.run_waiting()


@shared_task(name="recommender.finish_erasures")
def finish_erasures() -> None:
    erasure.finish()


@shared_task(name="recommender.tend_outside")
def tend_outside() -> None:
    outside.tend()
