from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("recommender", "0009_weather")]

    operations = [
        migrations.AddField(
            model_name="stalesong",
            name="only_ratings",
            field=models.BooleanField(db_default=False, help_text="It is still right about the plays."),
        ),
    ]
