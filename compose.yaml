# Serves the console from the unpacked archive. Copy .env.example to .env, then: docker compose up
services:
  weft:
    image: eclipse-temurin:17-jre
    init: true
    restart: unless-stopped
    user: ${WEFT_USER:?set it in .env}
    working_dir: /work
    command: [/opt/weft/bin/weft, serve, "${WEFT_PIPELINE:?name the pipeline file in .env}", --host, 0.0.0.0, --port, "8640"]
    # Also the variables that the pipeline file names.
    env_file: .env
    environment:
      WEFT_TOKEN: ${WEFT_TOKEN:?set it in .env, as to the output of openssl rand -hex 16}
    ports:
      - ${WEFT_LISTEN:-127.0.0.1:8640}:8640
    volumes:
      - .:/opt/weft:ro
      - ./plugins:/opt/weft/plugins:ro
      - ./conf:/work/conf:ro
      - ./${WEFT_DATA:?name the folder of the lake in .env}:/work/${WEFT_DATA}
      # Hadoop asks for the user's name.
      - /etc/passwd:/etc/passwd:ro
