package io.tideline.it.security;

import io.tideline.security.Credentials;
import java.nio.file.Path;
import java.util.Optional;

/** What a connection shows of itself. */
record Caller(Optional<Credentials> login, Optional<Path> certificate) {
    static final Caller NOBODY = new Caller(Optional.empty(), Optional.empty());

    static Caller with(Credentials login) {
        return new Caller(Optional.of(login), Optional.empty());
    }

    static Caller with(Path certificate) {
        return new Caller(Optional.empty(), Optional.of(certificate));
    }
}
