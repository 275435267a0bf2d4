package io.tideline.it.security;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One request of {@link RightsTest}, who may make it, and how its success shows. By default any user may, in every
 * version. Text may refer to a {@link Scene}.
 */
final class Row {
    enum Audience {
        ANYONE,
        USERS,
        BROKERS
    }

    final Protocol protocol;
    final String method;
    final String request;
    Audience audience = Audience.USERS;
    List<Right> needed = List.of();

    List<Right> revealing = List.of();
    Optional<Right> substitute = Optional.empty();
    int oldestVersion = 0;
    int newestVersion = Integer.MAX_VALUE;
    Consumer<Scene> preparation = scene -> {};
    boolean createsTopic;
    boolean changes;
    boolean answersEmpty;
    Optional<String> told = Optional.empty();
    Set<String> errors = Set.of();

    Row(Protocol protocol, String method, String request) {
        this.protocol = protocol;
        this.method = method;
        this.request = request;
    }

    Row forAnyone() {
        audience = Audience.ANYONE;
        return this;
    }

    Row forBrokers() {
        audience = Audience.BROKERS;
        return this;
    }

    /** Without any one of these it is refused. Whoever has none is told of the first. */
    Row needs(Right... rights) {
        needed = List.of(rights);
        return this;
    }

    /** Without any one of these it is answered, but not with what it {@link #tells}. */
    Row filteredBy(Right... rights) {
        revealing = List.of(rights);
        return this;
    }

    /** This right alone will do as well. */
    Row or(Right right) {
        substitute = Optional.of(right);
        return this;
    }

    Row from(int version) {
        oldestVersion = version;
        return this;
    }

    Row upTo(int version) {
        newestVersion = version;
        return this;
    }

    Row given(Consumer<Scene> step) {
        preparation = step;
        return this;
    }

    /** Success changes the scene's {@link Scene#state}. */
    Row changes() {
        changes = true;
        return this;
    }

    Row createsTopic() {
        createsTopic = true;
        return changes();
    }

    /** Success says this, and no refusal does. */
    Row tells(String text) {
        told = Optional.of(text);
        return this;
    }

    /** For a request whose success is an empty answer, and that finds nothing to change. */
    Row answersEmpty() {
        answersEmpty = true;
        return this;
    }

    /** For a request that is let in, but that a lone broker cannot grant. */
    Row endsIn(String error) {
        errors = Set.of(error);
        return this;
    }

    List<Right> rights() {
        return Stream.concat(needed.stream(), revealing.stream()).toList();
    }

    @Override
    public String toString() {
        return protocol + " " + method + (oldestVersion > 0 ? " from v" + oldestVersion : "")
                + (newestVersion < Integer.MAX_VALUE ? " up to v" + newestVersion : "") + " " + rights();
    }
}
