package io.tideline.log.format;

import java.io.IOException;

/** The disk answered, but with the wrong bytes. */
public final class DamageException extends IOException {
    private static final long serialVersionUID = 1;

    private final transient Damage damage;

    public DamageException(Damage damage) {
        super(damage.toString());
        this.damage = damage;
    }

    public Damage damage() {
        return damage;
    }
}
