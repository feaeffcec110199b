#!/bin/sh
# Serves an S3 store with the bucket `runs` on port 9000, from the folder $1.
# It accepts AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. SeaweedFS's inner servers ask for no key,
# so they listen only on loopback.
set -eu

until echo 's3.bucket.create -name runs' | weed shell 2>&1 | grep -q 'created bucket'; do
  sleep 1
done &

export WEED_MASTER_VOLUME_GROWTH_COPY_1=1 # Making seven volumes at once holds up the first writes.
exec weed server -dir="$1" -ip=127.0.0.1 -master.telemetry=false \
  -volume.max=0 -master.volumeSizeLimitMB=1024 \
  -s3 -s3.ip.bind=0.0.0.0 -s3.port=9000 -s3.port.iceberg=0
