package io.tideline.sim;

import io.tideline.loop.Loop;
import io.tideline.thread.LoopThreads;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.random.RandomGenerator;

/** The simulated clock and its queue of tasks. Tasks take a little random time, which is what interleaves them. */
final class Scheduler {
    private static final int TASK_MICROS = 100;

    private static final class Event implements Loop.Timer, Comparable<Event> {
        final Lane lane;
        final Runnable task;
        long dueMicros;
        long order;
        boolean cancelled;

        Event(Lane lane, Runnable task) {
            this.lane = lane;
            this.task = task;
        }

        @Override
        public void cancel() {
            cancelled = true;
        }

        @Override
        public int compareTo(Event other) {
            return dueMicros != other.dueMicros
                    ? Long.compare(dueMicros, other.dueMicros)
                    : Long.compare(order, other.order);
        }
    }

    /** A thread, or a direction of a connection: what is handed to it runs in order, unless it is held or dead. */
    final class Lane implements Loop {
        private final List<Event> held = new ArrayList<>();
        private long lastDueMicros;
        private int holds;
        private boolean dead;
        private boolean isEventLoop;

        @Override
        public void execute(Runnable task) {
            executeAfter(random.nextInt(TASK_MICROS), task);
        }

        void executeAfter(long micros, Runnable task) {
            lastDueMicros = Math.max(lastDueMicros, nowMicros + micros);
            add(soon, new Event(this, task), lastDueMicros);
        }

        @Override
        public boolean inLoop() {
            return running == this;
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            return add(timers, new Event(this, task), nowMicros + delayMs * 1000);
        }

        /** Marks the lane as an event loop, whose tasks must not block. */
        Lane asEventLoop() {
            isEventLoop = true;
            return this;
        }

        void hold() {
            holds++;
        }

        void release() {
            if (--holds == 0) {
                // The held tasks keep their due times, which are in the past, and so run before whatever came later.
                soon.addAll(held);
                held.clear();
            }
        }

        void kill() {
            dead = true;
            held.clear();
        }
    }

    private final RandomGenerator random;
    // Most tasks are due at once. Kept apart from the many timers, they pass through a heap that is nearly empty.
    private final Queue<Event> soon = new PriorityQueue<>();
    private final Queue<Event> timers = new PriorityQueue<>();
    private Lane running;
    private long tasksRun;
    private long nowMicros;
    private long added;

    Scheduler(RandomGenerator random) {
        this.random = random;
    }

    Lane newLane() {
        return new Lane();
    }

    long tasksRun() {
        return tasksRun;
    }

    long nowMs() {
        return nowMicros / 1000;
    }

    /** Runs the next task that is due by the deadline. If there is none, moves the clock there and returns false. */
    boolean step(long deadlineMs) {
        for (Queue<Event> events = earlier();
                !events.isEmpty() && events.peek().dueMicros <= deadlineMs * 1000;
                events = earlier()) {
            Event event = events.remove();
            if (event.cancelled || event.lane.dead) {
                continue;
            }
            if (event.lane.holds > 0) {
                event.lane.held.add(event);
                continue;
            }
            nowMicros = Math.max(nowMicros, event.dueMicros);
            tasksRun++;
            running = event.lane;
            try {
                if (event.lane.isEventLoop) {
                    LoopThreads.runAsLoop(event.task::run);
                } else {
                    event.task.run();
                }
            } finally {
                running = null;
            }
            return true;
        }
        nowMicros = Math.max(nowMicros, deadlineMs * 1000);
        return false;
    }

    private Queue<Event> earlier() {
        return soon.isEmpty() || (!timers.isEmpty() && timers.peek().compareTo(soon.peek()) < 0) ? timers : soon;
    }

    private Event add(Queue<Event> events, Event event, long dueMicros) {
        event.dueMicros = dueMicros;
        event.order = added++;
        events.add(event);
        return event;
    }
}
