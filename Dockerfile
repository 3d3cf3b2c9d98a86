FROM python:3.14-slim AS build
RUN python -m venv /opt/musicrec
# The dependencies come first, so that a change to the code does not fetch them again.
COPY requirements.txt /source/
RUN /opt/musicrec/bin/pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source/
RUN /opt/musicrec/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.14-slim
RUN useradd --uid 1000 --no-create-home --home-dir /data musicrec \
    && install -d -o musicrec -g musicrec -m 700 /data /var/cache/musicrec
COPY --from=build /opt/musicrec /opt/musicrec
ENV PATH=/opt/musicrec/bin:$PATH MUSICREC_DATA_DIR=/data NUMBA_CACHE_DIR=/var/cache/musicrec PYTHONUNBUFFERED=1
USER musicrec
WORKDIR /data
# Compiled once for every container. On another kind of processor, each compiles it again as it starts.
RUN python -c "from recommender.engine.warm_up import warm_up; warm_up()"
VOLUME /data
EXPOSE 8000
CMD ["musicrec", "serve", "--host", "0.0.0.0", "--port", "8000"]
