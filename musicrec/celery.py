import os

from celery import Celery, signals

from .logs import keep_discreet

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "musicrec.settings")

app = Celery("musicrec", set_as_current=True)
app.set_default()  # threads other than this one must find it too
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["recommender"])
signals.after_setup_logger.connect(keep_discreet)
signals.after_setup_task_logger.connect(keep_discreet)
