package io.tideline.testkit.network;

/** One end of a link: a broker, ZooKeeper or the clients. */
public record Endpoint(String name) {
    public static final Endpoint CLIENTS = new Endpoint("clients");
    /** The whole ensemble. */
    public static final Endpoint ZOOKEEPER = new Endpoint("ZooKeeper");

    public static Endpoint broker(int id) {
        return new Endpoint("broker " + id);
    }

    @Override
    public String toString() {
        return name;
    }
}
