// Turns a speed each second into a steady band: the number of thresholds that it has passed.

const WINDOW = 5; // seconds; their median ignores a stray fix
const MARGIN = 0.2; // how far a speed must pass a threshold to leave its band
const TO_RISE = 10; // seconds
const TO_FALL = 120; // longer than a red light, or a stop at a station

export function pace(thresholds, band) {
  const speeds = [];
  let trend = 0; // seconds on end above the band, or, if negative, below it

  return (speed) => {
    if (speeds.push(speed) > WINDOW) speeds.shift();
    if (speeds.length < WINDOW) return undefined;
    const median = [...speeds].sort((a, b) => a - b)[WINDOW >> 1];
    const passed = (factor) => thresholds.filter((threshold) => median >= factor * threshold).length;
    if (passed(1 + MARGIN) > band) trend = Math.max(trend, 0) + 1;
    else if (passed(1 - MARGIN) < band) trend = Math.min(trend, 0) - 1;
    else trend = 0;
    if (band === undefined || trend >= TO_RISE || trend <= -TO_FALL) [band, trend] = [passed(1), 0];
    return band;
  };
}
