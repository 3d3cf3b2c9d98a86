// Weather: the server asks Open-Meteo about a place that has been rounded here.

const BY_HAND = "You can choose the weather by hand.";
const rounded = (degrees) => Math.round(10 * degrees) / 10;
const locate = () =>
  new Promise((found, failed) => navigator.geolocation.getCurrentPosition(found, failed, { maximumAge: 600_000, timeout: 20_000 }));

function missing() {
  if (!isSecureContext) return `Browsers give the location only over HTTPS. ${BY_HAND}`;
  if (!navigator.geolocation) return `This browser gives no location. ${BY_HAND}`;
}

async function start({ looked, sources, due, send, tell, giveUp, every }) {
  let locating = false;
  let lost = "";

  async function check() {
    const { dimensions, weather_service: service } = sources();
    if (service === null) return giveUp(`The admin has switched the weather service off. ${BY_HAND}`);
    tell(lost || (service?.problem ? `The weather service failed. ${service.problem} ${BY_HAND}` : ""));
    // Daylight counts only out of doors, so going in or out is a change.
    const gist = dimensions.location?.value === "indoor";
    if (locating || !due(gist)) return;
    locating = true;
    try {
      const { coords } = await locate();
      lost = "";
      await send(gist, { place: { latitude: rounded(coords.latitude), longitude: rounded(coords.longitude) } });
      locating = false;
    } catch (error) {
      if (error.code === error.PERMISSION_DENIED) return giveUp(`Location was refused. Allow it in this site’s settings. ${BY_HAND}`);
      lost = `This device cannot find its location. ${BY_HAND}`;
      setTimeout(() => (locating = false), 60_000);
    }
  }

  await looked;
  every(1, check);
}

export const weather = {
  dimensions: ["weather", "temperature", "humidity", "light"],
  missing: missing(),
  word: (name, value) => (name === "weather" ? value : `${value} ${name}`),
  start,
};
