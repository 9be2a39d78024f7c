"""The memory benchmark, and the protocol through which it drives any memory system."""

from errata.memory.protocol import Filter, MemorySystem, Message, Query, Reply

__all__ = ["Filter", "MemorySystem", "Message", "Query", "Reply"]
