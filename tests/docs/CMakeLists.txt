narrowfp_python_test(doc_links test_doc_links.py LABEL plain)
narrowfp_python_test(doc_examples test_doc_examples.py LABEL peers)
