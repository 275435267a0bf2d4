package io.tideline.server.routing;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Joins answers that come from several partitions' loops into one. */
public final class FanIn {
    private FanIn() {}

    /**
     * @param ask answers its question exactly once, on any thread
     * @param done gets the answers in the order of the questions
     */
    public static <Q, A> void all(List<Q> questions, BiConsumer<Q, Consumer<A>> ask, Consumer<List<A>> done) {
        if (questions.isEmpty()) {
            done.accept(List.of());
            return;
        }
        AtomicReferenceArray<A> answers = new AtomicReferenceArray<>(questions.size());
        AtomicInteger missing = new AtomicInteger(questions.size());
        for (int i = 0; i < questions.size(); i++) {
            int index = i;
            ask.accept(questions.get(i), answer -> {
                answers.set(index, answer);
                if (missing.decrementAndGet() == 0) {
                    List<A> inOrder = new ArrayList<>(answers.length());
                    for (int j = 0; j < answers.length(); j++) {
                        inOrder.add(answers.get(j));
                    }
                    done.accept(inOrder);
                }
            });
        }
    }
}
