package io.tideline.cli.mirror;

import io.tideline.client.NewMirror;
import io.tideline.coordinator.group.consumer.TopicPattern;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceConfigFile;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what to copy, and from where. */
final class SourceOptions {
    @Option(
            names = "--from",
            required = true,
            paramLabel = "HOST:PORT",
            split = ",",
            description = "Some of the source's brokers, as Tideline's brokers reach them with Kafka's protocol.")
    List<Address> from = List.of();

    @Option(
            names = "--from-config",
            paramLabel = "FILE",
            description = "How to log in to the source: a file as for the --command-config of Kafka's tools.")
    @Nullable
    Path config;

    @Option(
            names = "--topics",
            paramLabel = "REGEX",
            description = "What the whole of a topic's name must match. Default: all but Kafka's internal topics.")
    String topics = "";

    /** Checks the value of {@code --topics}, in the syntax that the brokers use. */
    static String checkedTopics(String regex) {
        try {
            TopicPattern.compile(regex);
            return regex;
        } catch (IllegalArgumentException e) {
            throw new UsageException("--topics takes a regular expression, such as 'orders.*'. " + e.getMessage());
        }
    }

    /** Key stores are read here, on the operator's machine, because the brokers open no file that a client names. */
    NewMirror toMirror() throws IOException {
        Map<String, String> properties = config == null ? Map.of() : SettingsFile.read(config);
        SourceConfig source;
        try {
            source = SourceConfigFile.resolve(from, properties);
        } catch (ApiException invalid) {
            throw new UsageException((config == null ? "" : config + ": ") + invalid.getMessage());
        }
        return NewMirror.from(source.toString())
                .withClientSettings(source.settings())
                .withTopics(checkedTopics(topics));
    }
}
