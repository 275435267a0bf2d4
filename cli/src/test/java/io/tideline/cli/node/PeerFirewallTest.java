package io.tideline.cli.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeerFirewallTest {
    @Test
    void aCutIsSilentAndItsConnectionClosesOnlyWhenItEnds(@TempDir Path directory) throws IOException {
        Path settings = directory.resolve("server.properties");
        var firewall = new PeerFirewall(settings);
        EmbeddedChannel cut = connect(firewall, 1);
        EmbeddedChannel other = connect(firewall, 2);

        PeerFirewall.block(settings, List.of(1));
        firewall.reload();
        assertThat(cut.writeOutbound("request")).isFalse();
        assertThat(cut.writeInbound("response")).isFalse();
        assertThat(other.writeOutbound("request")).isTrue();
        assertThat(other.writeInbound("response")).isTrue();
        assertThat(isOpenLater(cut)).isTrue();

        PeerFirewall.block(settings, List.of());
        firewall.reload();
        assertThat(cut.writeOutbound("the rest of a broken stream")).isFalse();
        assertThat(isOpenLater(cut)).isFalse();
        assertThat(isOpenLater(other)).isTrue();
        assertThat(connect(firewall, 1).writeOutbound("request")).isTrue();
    }

    private static EmbeddedChannel connect(PeerFirewall firewall, int port) {
        var channel = new EmbeddedChannel(firewall.newFilter());
        channel.freezeTime();
        channel.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        return channel;
    }

    private static boolean isOpenLater(EmbeddedChannel channel) {
        channel.advanceTimeBy(PeerFirewall.POLL_MS, TimeUnit.MILLISECONDS);
        channel.runPendingTasks();
        return channel.isOpen();
    }
}
