package io.tideline.cli.console;

import io.tideline.model.Address;
import io.tideline.settings.SettingSet;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The options that may stand anywhere on a command line. */
public final class GlobalOptions {
    private enum Format {
        TEXT,
        JSON
    }

    private final List<Address> brokers = new ArrayList<>();
    private final Map<String, String> settings = new LinkedHashMap<>();

    @Option(
            names = "--format",
            paramLabel = "text|json",
            scope = ScopeType.INHERIT,
            order = 102,
            description = "json gives scripts stable output.")
    private Format format = Format.TEXT;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            scope = ScopeType.INHERIT,
            order = 101,
            description = "A client's settings, such as its user and password, as key=value lines.")
    private @Nullable Path config;

    @Option(
            names = {"-b", "--bootstrap"},
            paramLabel = "HOST:PORT",
            split = ",",
            scope = ScopeType.INHERIT,
            order = 100,
            description = "The gRPC addresses of some brokers. Default: the first dev broker.")
    void addBrokers(List<Address> addresses) {
        addresses.stream().filter(address -> !brokers.contains(address)).forEach(brokers::add);
    }

    @Option(
            names = "-X",
            paramLabel = "KEY=VALUE",
            scope = ScopeType.INHERIT,
            order = 101,
            description = "Sets any setting. Beats the environment, which beats a settings file.")
    void addSettings(Map<String, String> given) {
        given.forEach((name, value) -> settings.put(name.strip(), value));
    }

    public List<Address> brokers() {
        return List.copyOf(brokers);
    }

    public Optional<Path> config() {
        return Optional.ofNullable(config);
    }

    public boolean isJson() {
        return format == Format.JSON;
    }

    /** What {@code -X} gave. */
    public Map<String, String> settings() {
        return Map.copyOf(settings);
    }

    /** Lays the environment over {@code base}, and {@code -X} over both. Checks only that {@code -X} gives no secret. */
    public Map<String, String> settingsOver(Map<String, String> base, SettingSet known, Console console) {
        known.all().stream()
                .filter(setting -> setting.isSecret() && settings.containsKey(setting.name()))
                .findFirst()
                .ifPresent(secret -> {
                    throw new UsageException(
                            "Anyone on this machine can read a command line, so -X does not take %s. Put it in a settings file, or in %s."
                                    .formatted(secret.name(), secret.environmentName()));
                });
        Map<String, String> merged = new LinkedHashMap<>(base);
        merged.putAll(known.fromEnvironment(console.environment()));
        merged.putAll(settings);
        return merged;
    }
}
