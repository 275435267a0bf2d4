package io.tideline.coordinator.cluster.store;

/** One operation of a ZooKeeper transaction (multi). A version that does not match fails the whole transaction. */
public sealed interface StoreWrite {
    int ANY_VERSION = -1;

    String path();

    /** A generous estimate of the bytes that this operation adds to a request. */
    default int bytes() {
        return 128 + path().length();
    }

    record Create(String path, String value, boolean ephemeral) implements StoreWrite {
        public static Create persistent(String path, String value) {
            return new Create(path, value, false);
        }

        @Override
        public int bytes() {
            return StoreWrite.super.bytes() + value.length();
        }
    }

    record Update(String path, String value, int version) implements StoreWrite {
        @Override
        public int bytes() {
            return StoreWrite.super.bytes() + value.length();
        }
    }

    record Delete(String path, int version) implements StoreWrite {}

    record Check(String path, int version) implements StoreWrite {}
}
