"""The works that a methods paragraph may cite."""

WORKS = {
    "Achanta et al., 2012": "Achanta, R., Shaji, A., Smith, K., Lucchi, A., Fua, P., & Süsstrunk, "
    "S. (2012). SLIC superpixels compared to state-of-the-art superpixel methods. IEEE "
    "Transactions on Pattern Analysis and Machine Intelligence. doi:10.1109/TPAMI.2012.120",
    "Anonymous, n.d.": "Anonymous. (n.d.). Visual topics via visual vocabularies. Unpublished "
    "manuscript.",
    "Benjamini & Hochberg, 1995": "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false "
    "discovery rate: A practical and powerful approach to multiple testing. Journal of the Royal "
    "Statistical Society, Series B, 57(1), 289-300.",
    "Blei & Jordan, 2003": "Blei, D. M., & Jordan, M. I. (2003). Modeling annotated data. "
    "Proceedings of SIGIR.",
    "Blei et al., 2003": "Blei, D. M., Ng, A. Y., & Jordan, M. I. (2003). Latent Dirichlet "
    "allocation. Journal of Machine Learning Research, 3, 993-1022.",
    "Griffiths & Steyvers, 2004": "Griffiths, T. L., & Steyvers, M. (2004). Finding scientific "
    "topics. Proceedings of the National Academy of Sciences, 101(suppl. 1), 5228-5235.",
    "Kirillov et al., 2023": "Kirillov, A., Mintun, E., Ravi, N., et al. (2023). Segment Anything. "
    "arXiv:2304.02643.",
    "Lowe, 1999": "Lowe, D. G. (1999). Object recognition from local scale-invariant features. "
    "Proceedings of the Seventh IEEE International Conference on Computer Vision, 2, 1150-1157.",
    "Oquab et al., 2023": "Oquab, M., Darcet, T., Moutakanni, T., et al. (2023). DINOv2: Learning "
    "robust visual features without supervision. arXiv:2304.07193.",
    "Rohe & Zeng, 2023": "Rohe, K., & Zeng, M. (2023). Vintage factor analysis with Varimax "
    "performs statistical inference. Journal of the Royal Statistical Society, Series B, 85(4), "
    "1037-1060.",
    "Strehl & Ghosh, 2002": "Strehl, A., & Ghosh, J. (2002). Cluster ensembles: A knowledge reuse "
    "framework for combining multiple partitions. Journal of Machine Learning Research, 3, "
    "583-617.",
    "Wilson, 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and "
    "statistical inference. Journal of the American Statistical Association, 22, 209-212.",
    "Zhai et al., 2023": "Zhai, X., Mustafa, B., Kolesnikov, A., & Beyer, L. (2023). Sigmoid loss "
    "for language image pre-training. arXiv:2303.15343.",
}


def cited_in(text: str) -> list[str]:
    return [work for citation, work in WORKS.items() if citation in text]
