import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("recommender", "0021_versions_per_import"),
    ]

    operations = [
        migrations.AlterField(
            model_name="formerrating",
            name="spelling",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="recommender.songspelling",
            ),
        ),
        migrations.AlterField(
            model_name="formertotal",
            name="spelling",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="recommender.songspelling",
            ),
        ),
        migrations.AlterField(
            model_name="listenreport",
            name="spelling",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="recommender.songspelling",
            ),
        ),
        migrations.AlterField(
            model_name="playtotal",
            name="spelling",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="recommender.songspelling",
            ),
        ),
        migrations.AlterField(
            model_name="rating",
            name="spelling",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="recommender.songspelling",
            ),
        ),
    ]
