ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund && chmod -R a+rX .

FROM ${BASE}
COPY --from=build /app /app
RUN chmod a+x /app/dist/src/cli/main.js \
  && ln -s /app/dist/src/cli/main.js /usr/local/bin/kiki \
  && install -d -o 1000 -g 1000 /data

# `container` has Kiki check that its database is on a volume. There is no VOLUME line:
# the nameless volume that it makes would pass that check, and be lost all the same.
ENV NODE_ENV=production container=oci KIKI_HEALTH_PORT=8080
USER 1000:1000
# kiki.yaml, .env and the data folder are all here.
WORKDIR /data

# Not /healthz, which also fails while Paperclip or Slack is down. A restart would cure neither.
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.KIKI_HEALTH_PORT}/livez`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["kiki"]
CMD ["start"]
