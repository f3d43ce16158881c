# Kiki beside Paperclip. docs/deployment.md has the steps.
services:
  paperclip:
    image: ghcr.io/paperclipai/paperclip:latest
    restart: unless-stopped
    ports: ["3100:3100"]
    volumes: ["paperclip:/paperclip"]
    environment:
      HOST: 0.0.0.0
      PAPERCLIP_HOME: /paperclip
      PAPERCLIP_DEPLOYMENT_MODE: authenticated
      PAPERCLIP_DEPLOYMENT_EXPOSURE: private
      PAPERCLIP_PUBLIC_URL: ${PAPERCLIP_PUBLIC_URL:?Set it in .env to the address at which people open Paperclip}
      # The name by which Kiki calls it.
      PAPERCLIP_ALLOWED_HOSTNAMES: paperclip
      BETTER_AUTH_SECRET: ${BETTER_AUTH_SECRET:?Set it in .env to a long random text}

  kiki:
    build: .
    restart: unless-stopped
    # It does not wait for Paperclip to be healthy: Kiki is who tells the leads that it is not.
    depends_on: [paperclip]
    volumes: ["kiki:/data"]
    environment:
      PAPERCLIP_URL: http://paperclip:3100
      PAPERCLIP_PUBLIC_URL: ${PAPERCLIP_PUBLIC_URL}
    init: true
    # Time to finish what is on its way to Slack, and to take a last backup.
    stop_grace_period: 45s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  paperclip:
  kiki:
