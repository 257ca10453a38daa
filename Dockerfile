# Runs `grader` on a system without Linux. docs/wsl-and-docker.md has the commands.
FROM python:3.12-slim

# The packages that the course's exercises list under `imports`.
ARG PACKAGES="pandas scikit-learn matplotlib"

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 tzdata \
    && rm -rf /var/lib/apt/lists/*
RUN --mount=target=/source pip install --no-cache-dir /source $PACKAGES

# For --run-as-nobody. The user nobody cannot enter /private, whatever modes the files mounted below it have.
RUN mkdir -p /private/work && chmod 700 /private
WORKDIR /private/work

# Also for --run-as-nobody: workers must share no directory. Docker mounts some of these when the container starts.
ENTRYPOINT ["sh", "-c", "chmod -f o-rw /tmp /var/tmp /dev/shm /dev/mqueue /run/lock; exec grader \"$@\"", "grader"]
CMD ["--help"]
