from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("recommender", "0011_retractions")]

    operations = []
