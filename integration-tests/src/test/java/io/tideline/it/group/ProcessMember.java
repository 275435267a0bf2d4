package io.tideline.it.group;

import io.tideline.it.fixture.Command;
import java.io.IOException;
import java.util.List;

/** A member in a process of its own, which prints each value on a line and leaves on SIGTERM. */
final class ProcessMember implements GroupClient.Member {
    private final Command command;
    private boolean stopped;

    ProcessMember(ProcessBuilder program) throws IOException {
        this.command = Command.start(program);
    }

    @Override
    public List<String> values() throws IOException {
        if (!stopped && !command.handle().isAlive()) {
            throw new IllegalStateException("A member has exited: " + command.errors());
        }
        String output = command.output();
        return output.substring(0, output.lastIndexOf('\n') + 1).lines().toList();
    }

    @Override
    public void leave() throws IOException, InterruptedException {
        stopped = true;
        command.handle().destroy();
        command.finish();
    }

    @Override
    public void kill() {
        stopped = true;
        command.close();
    }
}
