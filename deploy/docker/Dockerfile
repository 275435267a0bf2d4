# After `mvn package`, from the checkout: docker build -t tideline -f deploy/docker/Dockerfile deploy/target
FROM eclipse-temurin:25-jre

COPY tideline-*.tar.gz /tmp/
# The first run records class data for this image's JVM, so that containers start quickly.
RUN mkdir /opt/tideline /var/lib/tideline \
    && tar xzf /tmp/tideline-*.tar.gz -C /opt/tideline --strip-components=1 \
    && rm /tmp/tideline-*.tar.gz \
    && /opt/tideline/bin/tideline --version \
    && chown 10001:10001 /var/lib/tideline

ENV PATH=/opt/tideline/bin:$PATH
USER 10001:10001
WORKDIR /var/lib/tideline
VOLUME /var/lib/tideline
EXPOSE 9092 9192 9292 2181 2281
ENTRYPOINT ["tideline"]
CMD ["--help"]
