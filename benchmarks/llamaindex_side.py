"""The peer of benchmarks/folder.py. It runs under a Python that has LlamaIndex and sentence-transformers."""

import sys
from pathlib import Path

from harness import warm_ms
from llama_index.core import Settings, SimpleDirectoryReader, StorageContext, VectorStoreIndex, load_index_from_storage
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.postprocessor import SentenceTransformerRerank
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.retrievers.bm25 import BM25Retriever


def index(store, folder):
    documents = SimpleDirectoryReader(folder, recursive=True).load_data()
    nodes = SentenceSplitter(chunk_size=256, chunk_overlap=32).get_nodes_from_documents(documents)
    VectorStoreIndex(nodes).storage_context.persist(store)
    BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=50).persist(str(Path(store, "bm25")))


def searcher(store, reranker):
    vectors = load_index_from_storage(StorageContext.from_defaults(persist_dir=store)).as_retriever(similarity_top_k=50)
    keywords = BM25Retriever.from_persist_dir(str(Path(store, "bm25")))
    fusion = QueryFusionRetriever(
        [vectors, keywords],
        llm=MockLLM(),
        mode="reciprocal_rerank",
        similarity_top_k=20,
        num_queries=1,
        use_async=False,
    )
    rerank = SentenceTransformerRerank(model=reranker, top_n=10)
    return lambda question: rerank.postprocess_nodes(fusion.retrieve(question), query_str=question)


if __name__ == "__main__":
    job, embedder, reranker, store, *rest = sys.argv[1:]
    Settings.embed_model = HuggingFaceEmbedding(embedder)
    if job == "fetch":
        SentenceTransformerRerank(model=reranker)
    elif job == "index":
        index(store, *rest)
    else:
        search = searcher(store, reranker)
        print(search(rest[0])[0].text[:80])
        if rest[1:]:
            print(*warm_ms(search, rest[1:]))
