from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recommender", "0013_signs_of_life")]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="task",
            field=models.CharField(
                choices=[
                    ("train", "Training"),
                    ("evaluate", "Evaluation"),
                    ("import", "Import"),
                    ("remove", "Removal"),
                    ("erase", "Deletion"),
                ],
                max_length=8,
            ),
        ),
    ]
