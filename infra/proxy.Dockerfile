FROM caddy:2
# A new volume takes the owner of the folder that it covers.
RUN chown -R 10002:10002 /data /config
USER 10002
