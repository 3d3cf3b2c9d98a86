from django import template

from recommender.engine.context import SENSORS

register = template.Library()


@register.simple_tag
def speed_thresholds() -> list[float]:
    """So that the browser smooths around the very thresholds that the server applies."""
    return list(SENSORS["speed_mps"].thresholds)
