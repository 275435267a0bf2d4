package io.tideline.testkit.network;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.tideline.model.Address;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A set of TCP proxies whose links can be cut, delayed and reset. Any thread may call it. A change is in force when the
 * call returns.
 */
public final class ProxyNetwork implements AutoCloseable {
    private static final String HOST = "127.0.0.1";

    private record Direction(Endpoint from, Endpoint to) {}

    private final EventLoopGroup loop = Transport.newLoops("network", 1);
    private final Map<Direction, LinkDirection> directions = new ConcurrentHashMap<>();
    /** The caller and callee of each open connection. */
    private final Map<Relay, Direction> relays = new HashMap<>();

    private final Set<Endpoint> down = new HashSet<>();
    private final Set<Direction> calls = ConcurrentHashMap.newKeySet();

    /** Returns the address at which {@code caller} reaches {@code destination} over this network. */
    public Address proxy(Endpoint caller, Destination destination) throws IOException {
        return proxy(caller, destination, 0);
    }

    /** As above, on a chosen port. 0 takes a free one. */
    public Address proxy(Endpoint caller, Destination destination, int port) throws IOException {
        return listen(port, socket -> relay(socket, caller, destination, () -> {}));
    }

    /**
     * Returns the address of an HTTP proxy for {@code caller} alone. That tells callers apart even when all of them are
     * given the same address for a destination.
     *
     * @param destinations by the address that the caller asks for. Any other is refused
     */
    public Address tunnel(Endpoint caller, Map<Address, Destination> destinations) throws IOException {
        Map<String, Destination> byName = new HashMap<>();
        destinations.forEach((address, destination) -> byName.put(address.toString(), destination));
        return listen(
                0,
                socket -> socket.pipeline().addLast(new ConnectRequest(target -> {
                    Destination destination = byName.get(target);
                    if (destination == null) {
                        socket.close();
                    } else {
                        relay(socket, caller, destination, () -> ConnectRequest.grant(socket));
                    }
                })));
    }

    /** Whether {@code caller} has ever called {@code callee} over this network. */
    public boolean hasCarried(Endpoint caller, Endpoint callee) {
        return calls.contains(new Direction(caller, callee));
    }

    /** Nothing that {@code from} sends reaches {@code to}, and neither can open a connection to the other. */
    public Impairment cutOneWay(Endpoint from, Endpoint to) {
        var token = new Object();
        change(() -> linkDirection(from, to).cut(token));
        return () -> change(() -> linkDirection(from, to).heal(token));
    }

    /** Cuts the link both ways, without closing any connection. */
    public Impairment cut(Endpoint one, Endpoint other) {
        return Impairment.allOf(List.of(cutOneWay(one, other), cutOneWay(other, one)));
    }

    /** What {@code from} sends reaches {@code to} this much later. */
    public Impairment delay(Endpoint from, Endpoint to, Duration delay) {
        var token = new Object();
        change(() -> linkDirection(from, to).delay(token, delay));
        return () -> change(() -> linkDirection(from, to).heal(token));
    }

    /** Breaks the connections between the two, and loses what is on its way. New ones work. */
    public void reset(Endpoint one, Endpoint other) {
        change(() -> List.copyOf(relays.keySet()).stream()
                .filter(relay -> relay.uses(linkDirection(one, other)))
                .forEach(Relay::reset));
    }

    /**
     * Breaks a connection in place of each of the next acks that {@code from} sends to {@code to}.
     *
     * @param count replaces what is left of an earlier count
     */
    public Impairment dropAcks(Endpoint from, Endpoint to, int count) {
        change(() -> linkDirection(from, to).dropAcks(count));
        return () -> change(() -> linkDirection(from, to).dropAcks(0));
    }

    public int droppedAcks(Endpoint from, Endpoint to) {
        return linkDirection(from, to).droppedAcks();
    }

    /** Does what the death of a process does: its connections break, and no call to it or from it succeeds. */
    public void takeDown(Endpoint endpoint) {
        change(() -> {
            down.add(endpoint);
            Map.copyOf(relays).forEach((relay, call) -> {
                if (call.to().equals(endpoint)) {
                    relay.reset();
                } else if (call.from().equals(endpoint)) {
                    relay.onCallerDown();
                }
            });
        });
    }

    /** Ends {@link #takeDown}, and puts through the calls that have waited for the endpoint's address. */
    public void bringUp(Endpoint endpoint) {
        change(() -> down.remove(endpoint));
    }

    /** Ends every cut, delay and dropping of acks. */
    public void heal() {
        change(() -> directions.values().forEach(LinkDirection::healAll));
    }

    @Override
    public void close() {
        loop.shutdownGracefully(0, 0, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private Address listen(int port, Consumer<Channel> onCall) throws IOException {
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channelFactory(Transport.serverChannels(accepted -> true))
                .childOption(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel socket) {
                        onCall.accept(socket);
                    }
                })
                .bind(HOST, port)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException("Cannot open a proxy on " + HOST + ": " + bound.cause(), bound.cause());
        }
        return new Address(HOST, ((InetSocketAddress) bound.channel().localAddress()).getPort());
    }

    private void relay(Channel socket, Endpoint caller, Destination destination, Runnable onConnected) {
        Endpoint callee = destination.endpoint();
        if (down.contains(caller) || down.contains(callee)) {
            Relay.abort(socket);
            return;
        }
        calls.add(new Direction(caller, callee));
        var relay = new Relay(
                socket,
                linkDirection(caller, callee),
                linkDirection(callee, caller),
                destination,
                onConnected,
                relays::remove);
        relays.put(relay, new Direction(caller, callee));
        relay.start();
    }

    private LinkDirection linkDirection(Endpoint from, Endpoint to) {
        return directions.computeIfAbsent(new Direction(from, to), direction -> new LinkDirection());
    }

    private void change(Runnable change) {
        loop.submit(() -> {
                    change.run();
                    List.copyOf(relays.keySet()).forEach(Relay::move);
                })
                .syncUninterruptibly();
    }
}
