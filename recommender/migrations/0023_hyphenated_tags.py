from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

NAMES = """alt-country c-pop d-beat doo-wop g-funk hi-nrg j-pop j-rock k-pop lo-fi p-funk post-grunge
post-hardcore post-metal post-punk post-rock"""


def restore_hyphens(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Rename tags whose hyphen was stored as a space. A name that an admin changed is kept."""
    tags = apps.get_model("recommender", "Tag").objects.using(schema_editor.connection.alias)
    for name in NAMES.split():
        tags.filter(name=name.replace("-", " ")).update(name=name)


class Migration(migrations.Migration):
    dependencies = [("recommender", "0022_unconstrained_spellings")]

    operations = [migrations.RunPython(restore_hyphens, migrations.RunPython.noop)]
