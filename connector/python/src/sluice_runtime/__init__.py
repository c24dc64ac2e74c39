"""The Python half of Sluice's runner, which the JVM starts from its jar.

It records what a pipeline's files declare, and calls their functions when the JVM asks. The
graph, the checks and the writes are the JVM's.
"""
